package onebit.os.agent.fetch;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelSource;
import onebit.os.api.NewModel;
import onebit.os.api.Reply;
import onebit.os.api.Wire;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Json;
import onebit.os.base.TryLater;
import onebit.os.gguf.GgufHeader;
import onebit.os.model.Companion;
import onebit.os.model.ModelSources;
import onebit.os.model.Quantisation;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;

/** Calls the download worker, which systemd starts on demand. It may be compromised, so its answers are checked. */
public record FetchClient(Path socket) implements Fetcher {
    @Override
    public NewModel find(ModelSource source) throws IOException {
        try (var in = send(new FetchCall.Find(source))) {
            var model = answer(in, NewModel.class);
            // Only web addresses are accepted, since the agent would open a file: URI as root.
            boolean asAsked = model.files().stream().allMatch(ModelFile::comesFromWeb)
                    && model.source().equals(ModelSources.shown(source.source()))
                    && source.name().stream().allMatch(model.name()::equals)
                    && (source.sha256().isEmpty()
                            || model.files().stream()
                                    .filter(file -> Companion.of(file.name()).isEmpty())
                                    .allMatch(file -> file.sha256().equals(source.sha256())));
            if (!asAsked) {
                throw invalidAnswer();
            }
            return model;
        }
    }

    @Override
    public List<Quantisation> quantisations(ModelSource source) throws IOException {
        try (var in = send(new FetchCall.ListRepository(source))) {
            var found = answer(in, FetchCall.ListRepository.Answer.class).quantisations();
            var repository = source.source().replaceFirst("(?s)^(hf:[^:]*).*", "$1:");
            if (!found.stream().allMatch(one -> one.source().startsWith(repository))) {
                throw invalidAnswer();
            }
            return found;
        }
    }

    @Override
    public Body open(URI address, Map<String, String> headers, long from) throws IOException {
        var in = send(new FetchCall.Open(address, headers, from));
        try {
            var extent = answer(in, Extent.class);
            if (extent.start() != 0 && extent.start() != from) {
                throw invalidAnswer();
            }
            return new Body(extent, in);
        } catch (Failure e) {
            in.close();
            throw e;
        }
    }

    @Override
    public GgufHeader header(Path file) throws IOException {
        try (var in = send(new FetchCall.Header(file.toString()))) {
            return answer(in, GgufHeader.class);
        }
    }

    private BufferedInputStream send(FetchCall call) throws IOException {
        var channel = SocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            channel.connect(UnixDomainSocketAddress.of(socket.toString()));
            Wire.writeLine(Channels.newOutputStream(channel), call);
            return new BufferedInputStream(Channels.newInputStream(channel));
        } catch (IOException _) {
            channel.close();
            throw noAnswer();
        }
    }

    private static <T> T answer(BufferedInputStream in, Class<T> type) {
        try {
            return switch (Wire.reply(Wire.readLine(in).orElseThrow(FetchClient::noAnswer))
                    .orElseThrow(FetchClient::invalidAnswer)) {
                case Reply.Result result
                when result.value().isObject() ->
                    Json.MAPPER
                            .readerFor(type)
                            .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
                            .readValue(result.value());
                case Reply.Problem problem -> throw problem.asFailure();
                default -> throw invalidAnswer();
            };
        } catch (JacksonException _) {
            throw invalidAnswer();
        } catch (IOException _) {
            throw noAnswer();
        }
    }

    private static TryLater noAnswer() {
        return new TryLater("1bit-download.service does not answer", "see `1bit-os box HOST logs -u 1bit-download`");
    }

    private static Failed invalidAnswer() {
        return new Failed(
                "1bit-download.service gave an invalid answer", "see `1bit-os box HOST logs -u 1bit-download`");
    }
}
