-- A client leaves this server because its address now leads to another. Should the address come back, holds may be valid
-- on that other server, so the next script here starts a grace.
call('HDEL', state, 'replid', 'run')
return {}
