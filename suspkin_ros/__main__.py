"""`python -m suspkin_ros` is the `suspkin` command."""

import sys

from suspkin_ros.cli import main

sys.exit(main())
