description: Value added tax by the customer's country.
