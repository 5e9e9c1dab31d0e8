-- Where a connection that is Holdfast's own, and leads straight to the server, differs from postgresql.sql.

--# local
false

--# configure
{set}

--# begin
BEGIN;
