package zetasql

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/bufbuild/protocompile"
	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/emptypb"
)

// supervisor stops the server once its own standard input closes. That also
// happens when this process is killed, so no server outlives it. It ignores
// the signals that a terminal sends to the whole process group.
const supervisor = `trap '' INT TERM HUP QUIT; "$@" </dev/null & read -r _; kill -9 $!; wait`

// process is one running server.
type process struct {
	cmd     *exec.Cmd
	stdin   io.Closer
	conn    *grpc.ClientConn
	service protoreflect.ServiceDescriptor
}

// shared is the server that all callers in this process use.
var shared struct {
	sync.Mutex
	*process
}

func getProcess() (*process, error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.process == nil {
		p, err := startProcess(context.Background())
		if err != nil {
			return nil, fmt.Errorf("starting ZetaSQL: %w", err)
		}
		shared.process = p
	}
	return shared.process, nil
}

func startProcess(ctx context.Context) (*process, error) {
	server, err := serverFile()
	if err != nil {
		return nil, err
	}
	dir, err := Install(ctx)
	if err != nil {
		return nil, err
	}
	probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(probe.Addr().String())
	_ = probe.Close()

	p := &process{cmd: exec.CommandContext(ctx, "sh", "-c", supervisor, "sh", filepath.Join(dir, server), "127.0.0.1", port)}
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	if err := errors.Join(p.loadProtos(ctx, dir), p.connect(ctx, port)); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func (p *process) loadProtos(ctx context.Context, dir string) error {
	sources := &protocompile.SourceResolver{ImportPaths: []string{filepath.Join(dir, "protos")}}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(sources)}
	files, err := compiler.Compile(ctx, "local_service.proto")
	if err != nil {
		return err
	}
	p.service = files[0].Services().Get(0)
	return nil
}

func (p *process) connect(ctx context.Context, port string) (err error) {
	p.conn, err = grpc.NewClient("passthrough:///127.0.0.1:"+port,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 1.2, MaxDelay: time.Second},
			MinConnectTimeout: 20 * time.Second,
		}))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	p.conn.Connect()
	for state := p.conn.GetState(); state != connectivity.Ready; state = p.conn.GetState() {
		if !p.conn.WaitForStateChange(ctx, state) {
			return errors.New("the server did not start listening within a minute")
		}
	}
	return nil
}

func (p *process) stop() {
	if p.conn != nil {
		_ = p.conn.Close()
	}
	_ = p.stdin.Close()
	_ = p.cmd.Wait()
}

// response is a message that is still in wire format.
type response struct {
	descriptor protoreflect.MessageDescriptor
	wire       []byte
}

func (r response) decode() (protoreflect.Message, error) {
	message := dynamicpb.NewMessage(r.descriptor)
	return message, proto.Unmarshal(r.wire, message)
}

// callService sends request, which is the JSON form of the method's message. Table
// contents are too large to convert through JSON, so encoded contains additional fields in
// wire format.
func callService[Request any](ctx context.Context, method string, request Request, encoded []byte) (response, error) {
	p, err := getProcess()
	if err != nil {
		return response{}, err
	}
	descriptor := p.service.Methods().ByName(protoreflect.Name(method))
	text, err := json.Marshal(request)
	if err != nil {
		return response{}, err
	}
	in := dynamicpb.NewMessage(descriptor.Input())
	if err := protojson.Unmarshal(text, in); err != nil {
		return response{}, err
	}
	in.SetUnknown(encoded)

	var out emptypb.Empty // keeps every field as unknown
	err = p.conn.Invoke(ctx, "/"+string(p.service.FullName())+"/"+method, in, &out)
	switch {
	case err == nil:
		return response{descriptor.Output(), out.ProtoReflect().GetUnknown()}, nil
	case ctx.Err() != nil:
		return response{}, ctx.Err()
	case status.Code(err) == codes.Unavailable:
		// The server crashed. The next call starts another.
		shared.Lock()
		defer shared.Unlock()
		if shared.process == p {
			shared.process = nil
			p.stop()
		}
		return response{}, fmt.Errorf("ZetaSQL stopped: %w", err)
	default:
		return response{}, newError(status.Convert(err).Message())
	}
}
