#!/usr/bin/env python3
"""`ros2 run deixis_ros NAME` finds this file under the name of each node."""

import sys
from pathlib import Path

from deixis_ros.cli.main import main

sys.argv[:1] = ["deixis", "node", Path(sys.argv[0]).name]
main()
