from memsteward.cli import main

main()
