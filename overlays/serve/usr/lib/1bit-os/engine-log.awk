# Stands between an engine and the journal. When a request goes wrong, llama-server quotes the prompt or the answer,
# also over several lines with no prefix. So once the model has loaded, only what is known to hold neither gets through.

!serving {
    print
    serving = /: model loaded$|^1bit serve: ready on /
    next
}

# The engine's own state, and each request's figures.
/^1bit serve: / || /^[0-9.]+ I slot +[a-z_]+: id +[0-9]+ \| task -?[0-9]+ \| / ||
/^[0-9.]+ W srv +stop: cancel task, id_task = [0-9]+$/ {
    print
    next
}

# Of a fault, the words that name it. The agent's watchdog looks for those of a lost GPU.
match($0, /[a-z0-9_-]+\.(c|cpp|h):[0-9]+: (GGML_ASSERT\(.*\) failed|fatal error)/) ||
match(tolower($0), /device[ _]?lost|context is lost/) ||
match($0, /vk::[A-Za-z:]+: Error[A-Za-z]+|HSA_STATUS_ERROR[A-Z_]*|Memory access fault/) ||
match($0, /Context size has been exceeded|exceeds the available context size|Compute error|[Oo]ut of memory/) ||
match($0, /^terminate called after throwing an instance of '[A-Za-z_:]+'/) {
    print substr($0, RSTART, RLENGTH)
    next
}

# Of any other warning or error, where it came from.
match($0, /^[0-9.]+ [WE] ((srv |slot) +[a-z_()]+: )?/) {
    print substr($0, 1, RLENGTH) "(left out, since it may quote a request)"
}
