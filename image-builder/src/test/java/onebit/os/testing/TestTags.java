package onebit.os.testing;

import java.io.IOException;
import onebit.os.pins.Pins;

/** Releases in a {@link TestStack}, and pins that track them. */
public final class TestTags {
    public static final String FIRST = "v2026.47";

    private TestTags() {}

    /** Tags the engine's head, and leaves the pins as a new project has them: at that tag, with no commit. */
    public static void track(TestStack stack) throws IOException {
        tag(stack.engine, FIRST, false);
        var pins =
                """
                [engine]
                url = "%s"
                tag = "%s" # the release

                ["llama.cpp"]
                url = "%s"
                branch = "main"

                [hrx-system]
                url = "%s"
                branch = "main"

                [gpu-kernels]
                url = "%s"
                branch = "main"
                """.formatted(stack.engine.folder, FIRST, stack.fork.folder, stack.system.folder, stack.kernels.folder);
        stack.project.write(Pins.FILE, pins).commit("Track the releases");
    }

    /** Puts a tag at the head, or moves it there, and returns that commit. */
    public static String tag(TestRepository repository, String name, boolean annotated) throws IOException {
        repository.git(git -> git.tag()
                .setName(name)
                .setAnnotated(annotated)
                .setSigned(false)
                .setForceUpdate(true)
                .call());
        return repository.head();
    }

    /** A new commit with an annotated tag. */
    public static String release(TestRepository repository, String name) throws IOException {
        repository.commit("Prepare " + name);
        return tag(repository, name, true);
    }

    public static void delete(TestRepository repository, String name) throws IOException {
        repository.git(git -> git.tagDelete().setTags(name).call());
    }
}
