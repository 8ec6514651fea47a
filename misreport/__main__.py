from misreport.cli import main

main()
