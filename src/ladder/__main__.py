from ladder.cli.main import main

main()
