CREATE CONSTRAINT migration_step IF NOT EXISTS FOR (n:MigrationStep) REQUIRE n.name IS UNIQUE
