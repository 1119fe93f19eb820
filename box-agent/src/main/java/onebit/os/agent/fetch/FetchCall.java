package onebit.os.agent.fetch;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.net.URI;
import java.util.List;
import java.util.Map;
import onebit.os.api.ModelSource;
import onebit.os.model.Quantisation;

/** The one line that the agent sends on a connection to the worker. It gets an outcome, and for Open then the bytes. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
@JsonSubTypes({
    @JsonSubTypes.Type(FetchCall.Find.class),
    @JsonSubTypes.Type(FetchCall.ListRepository.class),
    @JsonSubTypes.Type(FetchCall.Open.class),
    @JsonSubTypes.Type(FetchCall.Header.class)
})
sealed interface FetchCall {
    record Find(ModelSource source) implements FetchCall {}

    record ListRepository(ModelSource source) implements FetchCall {
        record Answer(List<Quantisation> quantisations) {}
    }

    record Open(URI address, Map<String, String> headers, long from) implements FetchCall {}

    record Header(String file) implements FetchCall {}
}
