from torchart.cli.app import main

main()
