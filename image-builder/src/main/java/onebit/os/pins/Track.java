package onebit.os.pins;

/** Where {@code bump} looks for a pin's next commit. */
public sealed interface Track {
    /** At this branch's tip. */
    record Branch(String name) implements Track {}

    /** Among the repository's release tags. The pin is at this one. */
    record Tag(String name) implements Track {}
}
