description: >-
  Splits an amount into installments that differ by at most one cent
  and add up to the amount.
