package onebit.os.bench;

import java.io.Closeable;
import java.io.IOException;

/** A script that sets something up, prints a line, and takes it down again when its input ends. */
record Fixture(Process script, String firstLine) implements Closeable {
    static Fixture start(ProcessBuilder command, String what) throws IOException {
        var script = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        var line = script.inputReader().readLine();
        if (line == null) {
            throw new IOException("cannot start " + what);
        }
        return new Fixture(script, line);
    }

    @Override
    public void close() throws IOException {
        script.getOutputStream().close();
        script.onExit().join();
    }
}
