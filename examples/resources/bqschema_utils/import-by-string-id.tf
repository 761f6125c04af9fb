import {
  to = bqschema_utils.this
  id = "my-project/utils"
}
