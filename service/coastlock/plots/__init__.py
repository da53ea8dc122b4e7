"""Pictures. Importing a module here imports matplotlib, so do it only when drawing."""
