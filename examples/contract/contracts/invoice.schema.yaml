$schema: https://json-schema.org/draft/2020-12/schema
type: object
required: [id, issued_on, total]
additionalProperties: false
properties:
  id: { type: integer, description: The invoice number }
  issued_on: { type: string, format: date }
  paid_at: { type: [string, "null"], format: date-time }
  total: { type: number, multipleOf: 0.01 }
  billing_address: { $ref: address.schema.yaml }
  labels: { type: object, additionalProperties: { type: string } }
