package onebit.os.agent.boot;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import onebit.os.agent.machine.Durable;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.Programs;
import org.apache.commons.lang3.StringUtils;

/** Asks the box's own services over loopback. */
record RealVitals(Machine machine) implements Vitals {
    private static final int PATIENCE_MILLIS = 120_000;

    @Override
    public boolean hasAddress() throws IOException {
        return !Programs.output("ip", "-o", "address", "show", "scope", "global")
                .isBlank();
    }

    @Override
    public Answer askProxy(String path) throws IOException {
        var key = Durable.read(machine.run("api-key")).orElse("").strip();
        var connection = (HttpURLConnection)
                URI.create("http://127.0.0.1:8002" + path).toURL().openConnection();
        try {
            connection.setReadTimeout(PATIENCE_MILLIS);
            connection.setRequestProperty("Authorization", "Bearer " + StringUtils.deleteWhitespace(key));
            return new Answer(connection.getResponseCode(), "");
        } catch (IOException _) {
            return Answer.NONE;
        } finally {
            connection.disconnect();
        }
    }
}
