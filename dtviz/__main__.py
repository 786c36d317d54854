from dtviz.cli import main

main()
