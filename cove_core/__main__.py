from cove_core.apps.cli import main

main()
