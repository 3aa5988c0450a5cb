#!/bin/sh
# Ebbtide from a shell. grpcurl learns the contract from the service, by reflection.
set -eu
address=${EBBTIDE_ADDRESS:-127.0.0.1:7683}
namespace=${EBBTIDE_NAMESPACE:-grpcurl-example}

rpc() {
    # grpcurl fills in the key itself, which keeps it off the process list.
    grpcurl -plaintext -expand-headers -H 'authorization: Bearer ${EBBTIDE_API_KEY}' "$@"
}

call() {
    rpc -d "{\"namespace\": \"$namespace\", $2}" "$address" "ebbtide.v1.MemoryService/$1"
}

rpc "$address" list
rpc "$address" describe ebbtide.v1.RecallRequest
rpc "$address" grpc.health.v1.Health/Check
call Remember '"note": {"text": "The build host is alder."}'
call Remember '"note": {"text": "The build host is birch."}'
call Recall '"query": "Which host builds?", "limit": 1'
