-- Returns for how many more ms nothing is granted, the time in µs, and in a Cluster the <probed> of later calls to this node.
look()
local word = ''
if string.find(ARGV[2], ' ', 1, true) then
  local slots, mark = marks()
  local known = call('HMGET', state, 'slots', 'settled')
  local settled = known[1] == slots and tonumber(known[2])
  if not settled or settled > now then
    settled = probed(mark) or now
    save('slots', slots, 'settled', digits(settled))
  end
  word = mark .. digits(math.max(since, settled, evictedAt))
end
return {math.max(0, since + grace - now, evictedAt + evictionWait - now), micros, word}
