package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockConfigException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.servlet.function.EntityResponse;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Work that a result carries would run after the release, so it is refused. */
class DeferredWorkTest extends SpringCase {
    static class Endpoint<T> {
        @Locked("'a'")
        T work() {
            throw new AssertionError();
        }
    }

    static class Events extends ResponseEntity<Flux<String>> {
        Events() {
            super(HttpStatus.OK);
        }
    }

    static class MonoBody extends Endpoint<ResponseEntity<Mono<String>>> {}

    static class BoundedBody extends Endpoint<ResponseEntity<? extends Flux<String>>> {}

    static class StreamedBody extends Endpoint<ResponseEntity<StreamingResponseBody>> {}

    static class EmittedBody extends Endpoint<ResponseEntity<SseEmitter>> {}

    static class OwnEntity extends Endpoint<Events> {}

    static class BodyInAMono extends Endpoint<Mono<ResponseEntity<Flux<String>>>> {}

    static class BodyInAFuture extends Endpoint<CompletableFuture<ResponseEntity<StreamingResponseBody>>> {}

    static class OptionalWork extends Endpoint<Optional<Mono<String>>> {}

    static class Hidden {
        @Locked("'a'")
        ResponseEntity<?> now(Object body) {
            return ResponseEntity.ok(body);
        }

        @Locked("'a'")
        CompletableFuture<Object> future(Object value) {
            return CompletableFuture.completedFuture(value);
        }

        @Locked("'a'")
        <T> Mono<T> mono(Mono<T> value) {
            return value;
        }
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                MonoBody.class,
                BoundedBody.class,
                StreamedBody.class,
                EmittedBody.class,
                OwnEntity.class,
                BodyInAMono.class,
                BodyInAFuture.class,
                OptionalWork.class
            })
    void aDeclaredTypeThatShowsItStopsStartUp(Class<?> bean) {
        application(bean)
                .run(context -> assertThat(context)
                        .getFailure()
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContainingAll("Endpoint.work", "goes on after it returns"));
    }

    @Test
    void aDeclaredTypeThatHidesItFailsTheCall() {
        application(Hidden.class).run(context -> {
            Hidden bean = context.getBean(Hidden.class);
            StreamingResponseBody streamed = out -> out.write(1);
            for (Object body : List.of(Mono.just(1), Flux.just(1), streamed, new SseEmitter() {})) {
                assertRefused(() -> bean.now(body));
                assertRefused(bean.future(ResponseEntity.ok(body))::join);
                assertRefused(bean.future(EntityResponse.fromObject(body).build())::join);
                assertRefused(bean.mono(Mono.just(ResponseEntity.ok(body)))::block);
            }
            assertRefused(bean.mono(ServerResponse.ok().body(Flux.just("a"), String.class))::block);
            assertNoLocks();
        });
    }

    @Test
    void aFinishedBodyPasses() {
        application(Hidden.class).run(context -> {
            Hidden bean = context.getBean(Hidden.class);
            assertThat(bean.now(List.of(1)).getBody()).isEqualTo(List.of(1));
            assertThat(bean.future(ResponseEntity.notFound().build()).join()).isNotNull();
            assertThat(bean.mono(ServerResponse.ok().bodyValue("a")).block()).isNotNull();
        });
    }

    private static void assertRefused(Runnable call) {
        assertThatThrownBy(call::run).hasMessageContaining("outlasts its lock");
    }
}
