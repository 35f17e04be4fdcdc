uses: []
header: {path: published/config.h, prefix: PUBLISHED_}
options: {level: {type: int, default: 1}, log: {default: false}}
checks: {size_of_long: {sizeof: long}}
