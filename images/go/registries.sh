mkdir /tmp/probe-go
cd /tmp/probe-go
go mod init probe 2>/dev/null
go mod download github.com/google/uuid@v1.6.0
