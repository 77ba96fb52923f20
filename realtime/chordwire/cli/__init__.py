"""The command line. Each command has a module, which loads the engine only when it runs."""
