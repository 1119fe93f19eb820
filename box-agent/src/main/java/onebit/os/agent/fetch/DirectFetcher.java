package onebit.os.agent.fetch;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import onebit.os.api.ModelSource;
import onebit.os.api.NewModel;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Http;
import onebit.os.base.HttpFault;
import onebit.os.base.Malformed;
import onebit.os.base.ParallelBody;
import onebit.os.base.Retries;
import onebit.os.base.Sha256;
import onebit.os.base.TryLater;
import onebit.os.gguf.GgufHeader;
import onebit.os.model.HuggingFace;
import onebit.os.model.ModelSources;
import onebit.os.model.Quantisation;
import org.apache.commons.lang3.StringUtils;

/** Fetches in the calling process. On a box, that is the download worker. */
public record DirectFetcher(URI hub) implements Fetcher {
    private static final int RANGE_NOT_SATISFIABLE = 416;

    @Override
    public NewModel find(ModelSource source) throws IOException {
        try {
            return NewModel.of(ModelSources.onWeb(
                    source.source(),
                    source.name(),
                    source.sha256().map(Sha256::new),
                    new HuggingFace(hub, source.token())));
        } catch (Failed e) {
            throw mayPass(e);
        }
    }

    @Override
    public List<Quantisation> quantisations(ModelSource source) throws IOException {
        return new HuggingFace(hub, source.token()).quantisations(StringUtils.substringAfter(source.source(), ':'));
    }

    @Override
    public Body open(URI address, Map<String, String> headers, long from) throws IOException {
        var request = new HashMap<>(headers);
        if (from > 0) {
            request.put("Range", "bytes=" + from + "-");
        }
        try {
            var response = Retries.SHARED.call(address, () -> Http.once("GET", address, request));
            long start = response.isPartial() ? from : 0;
            return new Body(
                    new Extent(start, response.length().map(length -> start + length)),
                    ParallelBody.of(response, start));
        } catch (HttpFault e) {
            if (from > 0 && e instanceof HttpFault.Refused refused && refused.status() == RANGE_NOT_SATISFIABLE) {
                return open(address, headers, 0);
            }
            throw mayPass(e.asFailure(address));
        }
    }

    @Override
    public GgufHeader header(Path file) throws IOException {
        try {
            return GgufHeader.read(file);
        } catch (Malformed e) {
            throw new Failed(
                    "%s cannot be used: %s".formatted(file.getFileName(), e.getMessage()),
                    "remove the model, and add it again",
                    e);
        }
    }

    // This can be temporary: until a box has set its clock, it rejects any certificate newer than its image.
    private static Failure mayPass(Failure failure) {
        return failure.getCause() instanceof HttpFault.Blocked
                ? new TryLater(failure.problem(), failure.fix())
                : failure;
    }
}
