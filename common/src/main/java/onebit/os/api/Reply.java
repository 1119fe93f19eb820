package onebit.os.api;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.TryLater;
import tools.jackson.databind.JsonNode;

/** One line from the agent. A request gets any number of these, of which the last is an {@link Outcome}. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = Reply.Started.class, name = "started"),
    @JsonSubTypes.Type(value = Reply.Ready.class, name = "ready"),
    @JsonSubTypes.Type(value = Reply.Step.class, name = "step"),
    @JsonSubTypes.Type(value = Reply.Bytes.class, name = "bytes"),
    @JsonSubTypes.Type(value = Reply.Result.class, name = "result"),
    @JsonSubTypes.Type(value = Reply.Problem.class, name = "error")
})
public sealed interface Reply {
    /** The job has been saved, and continues even if this connection is lost. */
    record Started(long job) implements Reply {}

    /** The agent waits for an {@link Upload}'s bytes. */
    record Ready() implements Reply {}

    record Step(String text) implements Reply {}

    /** How far a transfer is. */
    record Bytes(String what, long done, long total) implements Reply {}

    sealed interface Outcome extends Reply {}

    record Result(JsonNode value) implements Outcome {}

    enum Kind {
        BAD_INPUT,
        FAILED,
        TRY_LATER
    }

    record Problem(Kind kind, String problem, String fix) implements Outcome {
        public static Problem of(Failure failure) {
            var kind = switch (failure) {
                case BadInput _ -> Kind.BAD_INPUT;
                case Failed _ -> Kind.FAILED;
                case TryLater _ -> Kind.TRY_LATER;
            };
            return new Problem(kind, failure.problem(), failure.fix());
        }

        public Failure asFailure() {
            return switch (kind) {
                case BAD_INPUT -> new BadInput(problem, fix);
                case FAILED -> new Failed(problem, fix);
                case TRY_LATER -> new TryLater(problem, fix);
            };
        }
    }
}
