package onebit.os.agent.models;

import java.io.IOException;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.loading.Loader;
import onebit.os.agent.loading.Watchdog;
import onebit.os.api.Message;
import onebit.os.api.ModelRequest;
import org.apache.commons.io.function.IORunnable;

/** The calls that say how stored models are served. */
record ServingCalls(ModelChanges changes, Loader loader, Watchdog watchdog) {
    void addTo(Routes routes) {
        routes.on(
                        ModelRequest.Use.class,
                        (request, context) -> saying(
                                "Serving " + request.name(),
                                () -> changes.to(request.name(), request.options(), context)))
                .on(
                        ModelRequest.Load.class,
                        (request, context) ->
                                saying("Loaded " + request.name(), () -> changes.load(request.name(), context)))
                .on(
                        ModelRequest.Unload.class,
                        (request, context) ->
                                saying("Unloaded " + request.name(), () -> changes.unload(request.name(), context)))
                .on(
                        ModelRequest.Pin.class,
                        (request, context) ->
                                saying("Pinned " + request.name(), () -> changes.pin(request.name(), context)))
                .on(
                        ModelRequest.Unpin.class,
                        (request, context) ->
                                saying("Unpinned " + request.name(), () -> changes.unpin(request.name(), context)))
                .on(
                        ModelRequest.Set.class,
                        (request, context) -> saying("Changed " + request.name(), () -> changes.set(request, context)))
                .on(
                        ModelRequest.Alias.class,
                        (request, context) -> saying(
                                request.pattern()
                                        + request.model()
                                                .map(model -> " now means " + model)
                                                .orElse(" is no longer an alias"),
                                () -> changes.alias(request, context)))
                .on(
                        ModelRequest.Want.class,
                        (request, _) -> saying("Done.", () -> {
                            changes.requireLoadable(request.name());
                            loader.want(request.name());
                        }))
                .on(
                        ModelRequest.Watch.class,
                        (request, _) -> saying("Watching.", () -> {
                            if (request.suspect().isPresent()) {
                                watchdog.examine(request.suspect().get());
                            }
                        }));
    }

    private static Message saying(String text, IORunnable work) throws IOException {
        work.run();
        return new Message(text);
    }
}
