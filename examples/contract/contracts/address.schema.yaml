$schema: https://json-schema.org/draft/2020-12/schema
description: Where the invoice is sent
type: object
properties:
  city: { type: string }
  postal_code: { type: string }
