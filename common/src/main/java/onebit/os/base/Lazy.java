package onebit.os.base;

import java.io.IOException;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/** A value that is made once, by the first thread that asks for it. */
public final class Lazy<T> {
    private final IOSupplier<T> maker;
    private @Nullable T value;

    public Lazy(IOSupplier<T> maker) {
        this.maker = maker;
    }

    public synchronized T get() throws IOException {
        if (value == null) {
            value = maker.get();
        }
        return value;
    }
}
