"""Reads a count and that many integers, and prints their sum."""

import sys

print(sum(map(int, sys.stdin.read().split()[1:])))
