package onebit.os.base;

import java.io.EOFException;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import org.apache.commons.io.function.IOSupplier;

/** Bytes that are not the format they should be. Callers know the file's name, and add it. */
public final class Malformed extends IOException {
    public Malformed(String what) {
        super(what);
    }

    public static void unless(boolean condition, String what) throws Malformed {
        if (!condition) {
            throw new Malformed(what);
        }
    }

    /** Runs a parser, turning an offset that points outside its buffer into this error. */
    public static <T> T guard(String format, IOSupplier<T> parser) throws IOException {
        try {
            return parser.get();
        } catch (IndexOutOfBoundsException
                | BufferUnderflowException
                | IllegalArgumentException
                | NegativeArraySizeException
                | ArithmeticException
                | EOFException e) {
            var malformed = new Malformed("the %s is cut short or damaged".formatted(format));
            malformed.initCause(e);
            throw malformed;
        }
    }
}
