-- Returns this server's replication id, whether it replicates, and whether a replica is missing, and so may have been
-- promoted. The count is kept here for clients that connect later. A replica is missed for ten minutes.
-- Last comes the id of a deposed primary: this one's own once a client has passed it as ARGV[3], or else its
-- predecessor's. A promotion or a restart gives a new id, and so ends that mark.
look()
if ARGV[3] == replid then save('deposed', replid) end
local present = 0
for lag in string.gmatch(replication, 'state=online,offset=%d+,lag=(%d+)') do
  if tonumber(lag) < 2 then present = present + 1 end
end
local backlog = string.find(replication, 'repl_backlog_active:1', 1, true) and 1 or 0
local saved = call('HMGET', state, 'replicas', 'missed', 'deposed')
local expected, missed = tonumber(saved[1]) or backlog, tonumber(saved[2]) or 0
if present < expected and missed == 0 then
  missed = now
elseif present >= expected or now - missed > 600000 then
  expected, missed = present, 0
end
if expected ~= tonumber(saved[1] or 0) or missed ~= tonumber(saved[2] or 0) then
  save('replicas', expected, 'missed', digits(missed))
end
return {replid, math.max(backlog, expected), missed, saved[3] == replid and replid or predecessor() or ''}
