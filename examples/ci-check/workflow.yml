# A GitHub Actions workflow. Add a step that installs the bqschema command, as the installation guide describes.
name: Check exports
on: pull_request

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: bqschema check exports --schema orders.schema.json --allow additive --output markdown >> "$GITHUB_STEP_SUMMARY"
