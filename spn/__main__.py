from spn.cli import main

main()
