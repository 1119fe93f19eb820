package onebit.os.agent.gateway;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import onebit.os.agent.machine.Journal;

/**
 * Bounds the requests that run or wait. It keeps a file while there are any, by which the agent knows not to restart
 * the box. The file lingers for a moment, so that requests in a row do not each pay for it.
 */
final class RequestsUnderWay {
    static final int MOST = 512;

    private static final Duration LINGER = Duration.ofMillis(250);

    private final Path file;
    private int count;
    private boolean marked;

    RequestsUnderWay(Path file) throws IOException {
        this.file = file;
        Files.deleteIfExists(file);
    }

    synchronized void begin() throws IOException, Refusal {
        if (count == MOST) {
            throw new Refusal(503, "queue_full", "The box has " + MOST + " requests under way already; try again");
        }
        if (!marked) {
            Files.write(file, new byte[0]);
            marked = true;
            notifyAll();
        }
        count++;
    }

    synchronized void end() {
        count--;
    }

    /** Removes the file whenever it finds no request. It returns when its thread is interrupted. */
    void sweep() {
        try {
            while (true) {
                awaitMark();
                Thread.sleep(LINGER);
                unmarkIfIdle();
            }
        } catch (InterruptedException _) {
            // The gateway is closing.
        }
    }

    private synchronized void awaitMark() throws InterruptedException {
        while (!marked) {
            wait();
        }
    }

    private synchronized void unmarkIfIdle() {
        try {
            if (count == 0) {
                marked = false;
                Files.deleteIfExists(file);
            }
        } catch (IOException e) {
            Journal.error("cannot remove " + e.getMessage());
        }
    }
}
