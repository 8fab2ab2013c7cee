"""Playing scenarios and labelled recordings through the pipeline, and scoring them against the truth."""
