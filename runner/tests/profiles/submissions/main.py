import sys


def recurse(depth):
    return recurse(depth - 1) + 1 if depth else 0


mode, allocations = sys.argv[1], []
while mode == "grow":
    allocations.append([1] * 100_000)
if mode == "huge":
    allocations.append([1] * 10**12)
while mode == "spin":
    pass
while mode == "flood":
    print("x" * 1000)
if mode == "crash":
    print(allocations[0])
sys.setrecursionlimit(200_000)
print(recurse(100_000))
