module libsrload.invalid/bench

go 1.22

require libsrload.invalid/srload v0.0.0

replace libsrload.invalid/srload => ../../../bindings/go
