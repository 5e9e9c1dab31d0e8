-- Returns the ms of grace that are left, the time in µs, and the ARGV[2] of later calls to this node.
look()
return {math.max(0, since + grace - now), micros, incarnation() .. digits(since)}
