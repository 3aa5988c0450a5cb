MERGE (step:MigrationStep {name: $step})
SET step.cursor = $cursor
