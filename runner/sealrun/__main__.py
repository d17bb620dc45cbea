from sealrun.cli.main import main

main()
