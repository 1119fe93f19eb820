package onebit.os.bump;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.definition.EngineKind;
import onebit.os.image.Project;
import onebit.os.pins.PinName;
import onebit.os.store.Store;
import onebit.os.testing.Shared;
import onebit.os.testing.TestStack;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A project with local repositories for its pins, and a cache of its own. */
abstract class StackFixture {
    @TempDir
    Path work;

    TestStack stack;
    Store store;

    @BeforeEach
    void makeStack() throws IOException {
        stack = new TestStack(work);
        store = Store.open(work.resolve("cache"));
    }

    @AfterEach
    void closeStore() throws IOException {
        store.close();
    }

    BumpReport bump(PinName pin, String to) throws IOException {
        return new Bump(stack.definition(), store).sources(Optional.ofNullable(pin), Optional.ofNullable(to));
    }

    Check check(EngineKind kind) throws IOException {
        return Check.of(new Project(stack.definition(), Shared.PROJECT.lock()), kind, store, false);
    }
}
