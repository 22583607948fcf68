from bugstudy.cli import main

main()
