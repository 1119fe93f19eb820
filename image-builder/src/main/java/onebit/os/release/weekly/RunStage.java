package onebit.os.release.weekly;

/** What a run counts when it shows its progress, in order. A stage is one or more steps. */
enum RunStage {
    CLONE,
    PREFLIGHT,
    BUMP,
    CHECK,
    BUILD,
    COMPARE,
    SIGN,
    TEST,
    UPDATES,
    GATE,
    PUBLISH,
    PUSH,
    PRUNE
}
