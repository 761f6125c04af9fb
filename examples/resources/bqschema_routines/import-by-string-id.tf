import {
  to = bqschema_routines.pricing
  id = "my-project/analytics"
}
