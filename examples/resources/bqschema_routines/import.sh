# The id is the dataset's: projects/PROJECT/datasets/DATASET, PROJECT/DATASET or DATASET.
# Routines that the configuration does not define are left in place.
terraform import bqschema_routines.pricing my-project/analytics
