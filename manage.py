#!/usr/bin/env python
from memsteward.cli import main

if __name__ == "__main__":
    main()
