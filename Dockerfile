FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /ontic ./cmd/ontic && mkdir /data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /ontic /usr/local/bin/ontic
COPY --from=build --chown=nonroot:nonroot /data /data
VOLUME /data
EXPOSE 7470
ENTRYPOINT ["ontic"]
CMD ["serve", "--data-dir", "/data", "--listen", "0.0.0.0:7470"]
