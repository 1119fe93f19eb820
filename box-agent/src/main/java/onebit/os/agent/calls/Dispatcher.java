package onebit.os.agent.calls;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.Upload;
import onebit.os.api.Wire;
import onebit.os.base.BadInput;
import onebit.os.base.Failure;

/** Answers requests, wherever they come from. */
public final class Dispatcher {
    private final Routes routes;
    private final Jobs jobs;
    private final AtomicInteger uploads = new AtomicInteger();

    /** Who is at the other end of the socket, according to its peer credentials. */
    public enum Caller {
        ROOT,
        GATEWAY,
        OTHER
    }

    public Dispatcher(Routes routes, Jobs jobs) {
        this.routes = routes;
        this.jobs = jobs;
    }

    /** Whether a job or an upload is under way. */
    public boolean hasWork() {
        return uploads.get() > 0 || !jobs.running().isEmpty();
    }

    public Reply.Outcome answer(Request<?> request, Caller caller, Context client) {
        int upload = Upload.lengthOf(request) > 0 ? 1 : 0;
        uploads.addAndGet(upload);
        try {
            if (caller != Caller.ROOT && !(caller == Caller.GATEWAY && request.allowedFromPage())) {
                throw new BadInput(
                        "only root may ask for this " + Wire.callOf(request).value(),
                        "use `1bit-os box`, which logs in over SSH");
            }
            return Wire.callOf(request).job() ? jobs.run(request, client) : routes.run(request, client);
        } catch (Failure | IOException e) {
            return Routes.problemOf(e);
        } finally {
            uploads.addAndGet(-upload);
        }
    }
}
